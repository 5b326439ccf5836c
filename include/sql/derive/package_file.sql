-- The shape of what SSIS package files say. derive/package_files.py fills it.
--
-- Gives: package_file: one package (its task columns are NULL) or one executable, in one source's package files.

CREATE OR REPLACE TABLE package_file (
    source VARCHAR, package_name VARCHAR, package_id UUID, project VARCHAR, file_name VARCHAR,
    task_name VARCHAR, task_id UUID, task_type VARCHAR, task_path VARCHAR, parent_task_id UUID,
    in_handler BOOLEAN, disabled BOOLEAN, child_package VARCHAR, follows UUID[]
);
