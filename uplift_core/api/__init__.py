"""The whole job from Python: `analyse` and `open_project`, as thin callers of workflow/."""
