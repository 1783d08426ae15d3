"""Words an answer with the operator's model."""

from scout_shared.surfaces.aws.handlers import ApiHandler

handler = ApiHandler("/ask")
