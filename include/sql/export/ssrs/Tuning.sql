-- Grain: one way to end the batch earlier.
SELECT AdviceNumber, SavingSec / 60 AS SavingMin, Summary
FROM {aud}.Tuning
WHERE Source = @Source AND ETLPhase = @Phase AND SourceSystem = @System
ORDER BY AdviceNumber
