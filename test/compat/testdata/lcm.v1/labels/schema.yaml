#@data/values-schema
---
TEAM: ""
