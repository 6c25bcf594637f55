from user_folder import user_folder  # noqa: F401
