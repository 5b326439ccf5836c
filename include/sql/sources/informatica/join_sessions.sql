-- For workflow runs that have no session, whose columns are then NULL.
LEFT JOIN {sessions} ON {sessions.workflow_run_id} = {workflows.workflow_run_id} AND {sessions.workflow_run_id} {ids}
