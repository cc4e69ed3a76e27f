# Written by `npm run build`. Change it with an overlay, not by hand.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: pepr-lineage
  annotations:
    cert-manager.io/inject-ca-from: pepr-system/pepr-lineage
webhooks:
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: pepr-lineage
        namespace: pepr-system
        path: /mutate/lineage
    failurePolicy: Fail
    matchPolicy: Equivalent
    name: pepr-lineage.pepr.dev
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values:
            - kube-system
            - pepr-system
            - default
        - key: cozystack.io/system
          operator: NotIn
          values:
            - "true"
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - pods
        scope: Namespaced
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - secrets
        scope: Namespaced
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - services
        scope: Namespaced
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - persistentvolumeclaims
        scope: Namespaced
      - apiGroups:
          - networking.k8s.io
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - ingresses
        scope: Namespaced
      - apiGroups:
          - cozystack.io
        apiVersions:
          - v1alpha1
        operations:
          - CREATE
          - UPDATE
        resources:
          - workloadmonitors
        scope: Namespaced
    sideEffects: None
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    matchConditions:
      - name: not-opted-out
        expression: "!(has(object.metadata.labels) && 'internal.cozystack.io/managed-by-cozystack' in object.metadata.labels) || object.metadata.labels['internal.cozystack.io/managed-by-cozystack'] == 'true'"
      - name: not-settled
        expression: oldObject == null || !(has(oldObject.metadata.labels) && 'internal.cozystack.io/managed-by-cozystack' in oldObject.metadata.labels) || !(has(object.metadata.labels) && 'internal.cozystack.io/managed-by-cozystack' in object.metadata.labels)
      - name: not-labelled
        expression: (request.kind.group == '' && request.kind.kind == 'Pod') || !has(object.metadata.labels) || !['internal.cozystack.io/managed-by-cozystack', 'apps.cozystack.io/application.group', 'apps.cozystack.io/application.kind', 'apps.cozystack.io/application.name', 'internal.cozystack.io/tenantresource'].all(key, key in object.metadata.labels)
      - name: not-too-large
        expression: "!(request.kind.group == '' && request.kind.kind == 'Secret') || [object, oldObject].all(o, o == null || !has(o.data) || (size(o.data) <= 2000 && o.data.map(key, size(o.data[key])).sum() < 600000))"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: pepr-lineage
  annotations:
    cert-manager.io/inject-ca-from: pepr-system/pepr-lineage
webhooks:
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: pepr-lineage
        namespace: pepr-system
        path: /validate/lineage
    failurePolicy: Ignore
    matchPolicy: Equivalent
    name: pepr-lineage.pepr.dev
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values:
            - kube-system
            - pepr-system
    rules:
      - apiGroups:
          - hypershift.openshift.io
        apiVersions:
          - v1beta1
        operations:
          - CREATE
          - UPDATE
        resources:
          - nodepools
        scope: Namespaced
      - apiGroups:
          - kubevirt.io
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - virtualmachines
        scope: Namespaced
    sideEffects: None
    timeoutSeconds: 5
    matchConditions:
      - name: has-extra-networks
        expression: "request.kind.kind == 'NodePool' ? object.?spec.platform.type.orValue('') == 'KubeVirt' && size(object.?spec.platform.kubevirt.additionalNetworks.orValue([])) > 0 : object.?spec.template.spec.networks.orValue([]).exists(n, has(n.multus) && !n.multus.?default.orValue(false))"
