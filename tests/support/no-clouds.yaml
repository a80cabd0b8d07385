# Found before ~/.config/openstack/clouds.yaml, so that no test can reach a developer's cloud.
clouds: {}
