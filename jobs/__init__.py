"""What a user runs: the command line, job files, tables, run folders, reports and exports."""
