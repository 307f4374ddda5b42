apiVersion: v2
name: routes
version: 1.0.0
description: The same objects as constructs.js, from the same values.
