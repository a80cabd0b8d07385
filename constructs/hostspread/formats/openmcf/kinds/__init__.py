"""The 25 OpenStack kinds. Each is a class named as its kind, without the `OpenStack` in front."""
