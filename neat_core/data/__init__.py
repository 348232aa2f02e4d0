"""From a table to the rows that genomes are scored on."""
