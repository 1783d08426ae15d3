"""Evidence an agent can cite: research packets and claim checks. No language model is involved."""
