"""Which files, under what names, in what pipeline.

A front finds sources with `planning.sources.scan`, may look ahead with `planning.plan.make_plan`,
and runs them with `run.Batch`, which reports in the types of `events`.
"""
