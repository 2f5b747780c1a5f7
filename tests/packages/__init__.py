"""The built-in packages and the examples, in real Pythons and Erlang VMs."""
