"""From a policy to a list for an audience, and from later outcomes to the measured profit."""
