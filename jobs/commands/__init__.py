"""One function a command. Each imports what is heavy inside its body, so that `--help` answers at once."""
