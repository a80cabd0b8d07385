"""Whether servers fit a cloud: inventories, the model of Nova's scheduler, and quotas."""
