"""Has Terraform evaluate a folder of HCL, with no credentials, in a copy that holds only what is let in."""

from hostspread.terraform.hcl.evaluation import evaluate

__all__ = ["evaluate"]
