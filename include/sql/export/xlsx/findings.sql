-- Grain: one finding. Those that need attention come first, and then the newest.
SELECT FindingId AS "Id", Severity AS "Severity", State AS "State", Kind AS "Kind", began.Date AS "Began",
    seen.Date AS "Last seen", finding.Source AS "Source", COALESCE(outermost.ETLPhase, finding.ETLPhase) AS "Batch",
    COALESCE(outermost.SourceSystem, finding.SourceSystem) AS "System", PackageName AS "Package",
    Item AS "Item", TaskName AS "Task", BaselineSec / 60 AS "Baseline minutes", ObservedSec / 60 AS "Minutes",
    BatchExtraSec / 60 AS "Minutes added to the batch", Cause AS "Cause", Summary AS "Summary"
FROM {aud}.FindingDetails finding
LEFT JOIN {aud}.RunTree tree ON tree.RunLevel = 'Batch' AND tree.RunKey = finding.PhaseBatchKey
LEFT JOIN {aud}.ETLPhaseBatches outermost ON outermost.PhaseBatchKey = tree.TopBatchKey
LEFT JOIN {dim}.Date began ON began.DateISOName = Datekey
LEFT JOIN {dim}.Date seen ON seen.DateISOName = LastDatekey
ORDER BY NeedsAttention DESC, CASE WHEN NeedsAttention = 1 THEN Severity END, Datekey DESC, FindingKey
