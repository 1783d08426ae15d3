aliases:
  PPE: [protective equipment]
  wifi: [wi-fi, wireless network]
  perspex: [plexiglass, acrylic]
protected_terms: [PETG]
intents:
  technical:
    multipliers: {guide: 1.05}
