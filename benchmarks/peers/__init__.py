"""steerlib beside LIT, TextAttack, LIME and two baselines, on one model and one set of texts."""
