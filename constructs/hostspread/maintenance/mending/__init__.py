"""The side of the engine that only `repair` uses: from faults to tasks, and Nova's remedies."""
