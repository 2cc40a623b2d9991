"""From a job's temporary file to a result under its name."""
