apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: edge
spec:
  infrastructureRef: { apiVersion: infrastructure.cluster.x-k8s.io/v1alpha7, kind: OpenStackCluster, name: edge }
---
# The older of the two served versions, as charts in the field still use.
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha7
kind: OpenStackCluster
metadata:
  name: edge
spec:
  cloudName: openstack
  identityRef: { kind: Secret, name: edge-cloud-credentials }
  apiServerLoadBalancer: { enabled: true, additionalPorts: [] }
  dnsNameservers: [192.0.2.53]
  managedSecurityGroups: false
  externalNetworkId: ""
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata:
  name: edge-workers
spec:
  clusterName: edge
