"""What a person does to a memory."""
