-- Grain: one task that is in a task group, with that group, which is itself a row among the tasks.
SELECT membership.{links.step_wid} AS task_wid, MIN(task_group.{tasks.name}) AS found
FROM {links} membership
JOIN {tasks} task_group ON task_group.{tasks.row_wid} = membership.{links.group_wid}
GROUP BY membership.{links.step_wid}
