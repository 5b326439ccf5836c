-- Grain: at most one workflow run per session.
LEFT JOIN {workflows}
    ON {workflows.workflow_run_id} = {sessions.workflow_run_id} AND {workflows.workflow_name} = {sessions.workflow_name}
    AND {workflows.workflow_run_id} {ids}
