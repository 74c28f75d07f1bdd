//! Mutation testing for Cargo workspaces.
