( -- Grain: one session, or one failed workflow run, which may have none.
    SELECT {sessions.workflow_run_id} AS run_id, {sessions.actual_start} AS started,
        {sessions.actual_start} AS session_started FROM {sessions}
    UNION ALL
    SELECT {workflows.workflow_run_id}, {workflows.start_time}, NULL
    FROM {workflows} WHERE {workflows.run_status_code} IN {failed}
) runs
