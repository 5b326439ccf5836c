-- Grain: one task, with its phase.
SELECT task.{tasks.row_wid} AS task_wid, MIN(task_phase.{phases.name}) AS found
FROM {tasks} task
JOIN {phases} task_phase ON task_phase.{phases.row_wid} = task.{tasks.phase_wid}
GROUP BY task.{tasks.row_wid}
