-- Grain: one step of one run of an execution plan, or a run that has no steps. All steps of a run are read together.
SELECT {runs.etl_proc_wid} AS row_id, {runs.row_wid} AS run_wid, {runs.etl_defn_name} AS plan_name,
    {runs.start_ts} AS run_started, {runs.end_ts} AS run_ended, {runs.status} AS run_word, {runs.status_desc} AS run_description,
    {steps.row_wid} AS step_wid, {steps.step_wid} AS task_wid, {steps.step_name} AS step_name, {steps.phy_folder_name} AS folder,
    {steps.start_ts} AS started, {steps.end_ts} AS ended, {steps.status} AS word, {steps.status_desc} AS step_description,
    {steps.sucess_rows} AS rows_written, {steps.failed_rows} AS rows_failed
FROM {runs}
LEFT JOIN {steps} ON {steps.run_wid} = {runs.row_wid}
WHERE {runs.etl_proc_wid} {ids}
