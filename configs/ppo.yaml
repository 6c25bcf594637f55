# Nothing but the defaults, which ppo-moves.yaml spells out.
algorithm: ppo
