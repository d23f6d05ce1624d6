"""What a module means: reflection on values, on memory, on control flow."""
