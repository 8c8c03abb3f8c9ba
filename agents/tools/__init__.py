"""What agents can use besides models."""
