-- Grain: one name that an entry of `batches` can refer to.
-- Takes: package_description, package_file, source_batch, $own_batches
SELECT renamed(name) FROM source_batch
UNION SELECT unnest([name, current_name]) FROM package_description WHERE NOT getvariable('own_batches')
UNION SELECT package_name FROM package_file
