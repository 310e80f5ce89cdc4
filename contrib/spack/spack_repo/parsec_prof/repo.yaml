repo:
  namespace: parsec_prof
  api: v2.0
