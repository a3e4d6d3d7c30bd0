"""The peers' own programs, which import nothing of lhcreach."""
