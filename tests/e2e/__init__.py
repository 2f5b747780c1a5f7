"""The client's commands, as a user and a publisher run them."""
