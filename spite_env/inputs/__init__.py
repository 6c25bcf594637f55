"""Reading and checking what comes from users: values, numbers and files."""
