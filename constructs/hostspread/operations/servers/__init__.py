"""`servers`: the live project's servers, and how to reach each, for Ansible, SSH and other tools."""
