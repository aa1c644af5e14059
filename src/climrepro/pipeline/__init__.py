"""What only the workflow needs: plans, batches, jobs, and the writing of results."""
