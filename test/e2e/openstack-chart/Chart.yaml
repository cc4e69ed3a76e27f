apiVersion: v2
name: openstack-cluster
version: 0.1.0
