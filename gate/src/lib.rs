//! Wraps a command and refuses a green run in which nothing executed.
