"""The semantic-transfer network and its backbones."""
