"""Which files, under what names, in what pipeline.

A front finds sources with `sources.scan`, may look ahead with `plan.make_plan`, and runs them with
`run.Batch`, which reports in the types of `events`. `ledger.clear_history` forgets what was done.
"""
