"""Topic models, all under the contract of `base.TopicModel`."""
