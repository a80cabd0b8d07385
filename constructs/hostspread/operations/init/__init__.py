"""`init`: write a first project, with a quorum of three that suits the cloud."""
