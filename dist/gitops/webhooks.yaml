# Written by `npm run build`. Change it with an overlay, not by hand.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: pepr-lineage
  labels:
    admissions.enforcer/disabled: "true"
    app.kubernetes.io/version: 0.3.0
  annotations:
    cert-manager.io/inject-ca-from: pepr-system/pepr-lineage
    admissions.enforcer/disabled: "true"
webhooks:
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: pepr-lineage
        namespace: pepr-system
        path: /mutate/lineage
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
        - key: cozystack.io/system
          operator: NotIn
          values:
            - "true"
        - key: lineage.pepr.dev/mode
          operator: NotIn
          values:
            - shadow
            - "off"
        - key: kubernetes.azure.com/managedby
          operator: NotIn
          values:
            - aks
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
    matchConditions:
      - name: not-opted-out
        expression: "!(has(object.metadata.labels) && type(object.metadata.labels) == map && 'internal.cozystack.io/managed-by-cozystack' in object.metadata.labels && type(object.metadata.labels['internal.cozystack.io/managed-by-cozystack']) == string && object.metadata.labels['internal.cozystack.io/managed-by-cozystack'] != 'true')"
      - name: not-settled
        expression: "!(oldObject != null && has(oldObject.metadata.labels) && type(oldObject.metadata.labels) == map && 'internal.cozystack.io/managed-by-cozystack' in oldObject.metadata.labels && type(oldObject.metadata.labels['internal.cozystack.io/managed-by-cozystack']) == string && has(object.metadata.labels) && type(object.metadata.labels) == map && 'internal.cozystack.io/managed-by-cozystack' in object.metadata.labels && type(object.metadata.labels['internal.cozystack.io/managed-by-cozystack']) == string && !((request.kind.group == '' && request.kind.kind == 'Secret' || request.kind.group == '' && request.kind.kind == 'Service' || request.kind.group == 'networking.k8s.io' && request.kind.kind == 'Ingress') && oldObject != null && has(oldObject.metadata.labels) && type(oldObject.metadata.labels) == map && 'internal.cozystack.io/managed-by-cozystack' in oldObject.metadata.labels && type(oldObject.metadata.labels['internal.cozystack.io/managed-by-cozystack']) == string && has(object.metadata.labels) && type(object.metadata.labels) == map && 'internal.cozystack.io/tenantresource' in object.metadata.labels && type(object.metadata.labels['internal.cozystack.io/tenantresource']) == string && object.metadata.labels['internal.cozystack.io/tenantresource'] == 'true' && object.metadata.labels != oldObject.metadata.labels))"
      - name: not-labelled
        expression: "!(!(request.kind.group == '' && request.kind.kind == 'Pod') && !((request.kind.group == '' && request.kind.kind == 'Secret' || request.kind.group == '' && request.kind.kind == 'Service' || request.kind.group == 'networking.k8s.io' && request.kind.kind == 'Ingress') && oldObject != null && has(oldObject.metadata.labels) && type(oldObject.metadata.labels) == map && 'internal.cozystack.io/managed-by-cozystack' in oldObject.metadata.labels && type(oldObject.metadata.labels['internal.cozystack.io/managed-by-cozystack']) == string && has(object.metadata.labels) && type(object.metadata.labels) == map && 'internal.cozystack.io/tenantresource' in object.metadata.labels && type(object.metadata.labels['internal.cozystack.io/tenantresource']) == string && object.metadata.labels['internal.cozystack.io/tenantresource'] == 'true' && object.metadata.labels != oldObject.metadata.labels) && has(object.metadata.labels) && type(object.metadata.labels) == map && ['internal.cozystack.io/managed-by-cozystack', 'apps.cozystack.io/application.group', 'apps.cozystack.io/application.kind', 'apps.cozystack.io/application.name', 'internal.cozystack.io/tenantresource'].all(key, key in object.metadata.labels && type(object.metadata.labels[key]) == string))"
      - name: not-helm-storage
        expression: "!(request.kind.group == '' && request.kind.kind == 'Secret' && has(object.type) && object.type == 'helm.sh/release.v1' && !has(object.metadata.ownerReferences) && !(has(object.metadata.labels) && type(object.metadata.labels) == map && ['helm.toolkit.fluxcd.io/name', 'helm.toolkit.fluxcd.io/namespace', 'kustomize.toolkit.fluxcd.io/name', 'kustomize.toolkit.fluxcd.io/namespace'].exists(key, key in object.metadata.labels)) && !(has(object.metadata.annotations) && type(object.metadata.annotations) == map && ['argocd.argoproj.io/tracking-id', 'meta.helm.sh/release-name', 'meta.helm.sh/release-namespace'].exists(key, key in object.metadata.annotations)) && !(oldObject != null && has(oldObject.metadata.labels) && type(oldObject.metadata.labels) == map && 'internal.cozystack.io/managed-by-cozystack' in oldObject.metadata.labels && type(oldObject.metadata.labels['internal.cozystack.io/managed-by-cozystack']) == string && has(object.metadata.labels) && type(object.metadata.labels) == map && 'internal.cozystack.io/tenantresource' in object.metadata.labels && type(object.metadata.labels['internal.cozystack.io/tenantresource']) == string))"
    reinvocationPolicy: IfNeeded
  - admissionReviewVersions:
      - v1
    clientConfig:
      service:
        name: pepr-lineage
        namespace: pepr-system
        path: /mutate/lineage
    failurePolicy: Ignore
    matchPolicy: Equivalent
    name: shadow.pepr-lineage.pepr.dev
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values:
            - kube-system
            - pepr-system
        - key: cozystack.io/system
          operator: NotIn
          values:
            - "true"
        - key: lineage.pepr.dev/mode
          operator: In
          values:
            - shadow
        - key: kubernetes.azure.com/managedby
          operator: NotIn
          values:
            - aks
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - CREATE
        resources:
          - pods
        scope: Namespaced
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - CREATE
        resources:
          - secrets
        scope: Namespaced
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - CREATE
        resources:
          - services
        scope: Namespaced
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - CREATE
        resources:
          - persistentvolumeclaims
        scope: Namespaced
      - apiGroups:
          - networking.k8s.io
        apiVersions:
          - v1
        operations:
          - CREATE
        resources:
          - ingresses
        scope: Namespaced
      - apiGroups:
          - cozystack.io
        apiVersions:
          - v1alpha1
        operations:
          - CREATE
        resources:
          - workloadmonitors
        scope: Namespaced
    sideEffects: None
    timeoutSeconds: 5
    matchConditions:
      - name: not-opted-out
        expression: "!(has(object.metadata.labels) && type(object.metadata.labels) == map && 'internal.cozystack.io/managed-by-cozystack' in object.metadata.labels && type(object.metadata.labels['internal.cozystack.io/managed-by-cozystack']) == string && object.metadata.labels['internal.cozystack.io/managed-by-cozystack'] != 'true')"
      - name: not-settled
        expression: "!(oldObject != null && has(oldObject.metadata.labels) && type(oldObject.metadata.labels) == map && 'internal.cozystack.io/managed-by-cozystack' in oldObject.metadata.labels && type(oldObject.metadata.labels['internal.cozystack.io/managed-by-cozystack']) == string && has(object.metadata.labels) && type(object.metadata.labels) == map && 'internal.cozystack.io/managed-by-cozystack' in object.metadata.labels && type(object.metadata.labels['internal.cozystack.io/managed-by-cozystack']) == string && !((request.kind.group == '' && request.kind.kind == 'Secret' || request.kind.group == '' && request.kind.kind == 'Service' || request.kind.group == 'networking.k8s.io' && request.kind.kind == 'Ingress') && oldObject != null && has(oldObject.metadata.labels) && type(oldObject.metadata.labels) == map && 'internal.cozystack.io/managed-by-cozystack' in oldObject.metadata.labels && type(oldObject.metadata.labels['internal.cozystack.io/managed-by-cozystack']) == string && has(object.metadata.labels) && type(object.metadata.labels) == map && 'internal.cozystack.io/tenantresource' in object.metadata.labels && type(object.metadata.labels['internal.cozystack.io/tenantresource']) == string && object.metadata.labels['internal.cozystack.io/tenantresource'] == 'true' && object.metadata.labels != oldObject.metadata.labels))"
      - name: not-helm-storage
        expression: "!(request.kind.group == '' && request.kind.kind == 'Secret' && has(object.type) && object.type == 'helm.sh/release.v1' && !has(object.metadata.ownerReferences) && !(has(object.metadata.labels) && type(object.metadata.labels) == map && ['helm.toolkit.fluxcd.io/name', 'helm.toolkit.fluxcd.io/namespace', 'kustomize.toolkit.fluxcd.io/name', 'kustomize.toolkit.fluxcd.io/namespace'].exists(key, key in object.metadata.labels)) && !(has(object.metadata.annotations) && type(object.metadata.annotations) == map && ['argocd.argoproj.io/tracking-id', 'meta.helm.sh/release-name', 'meta.helm.sh/release-namespace'].exists(key, key in object.metadata.annotations)) && !(oldObject != null && has(oldObject.metadata.labels) && type(oldObject.metadata.labels) == map && 'internal.cozystack.io/managed-by-cozystack' in oldObject.metadata.labels && type(oldObject.metadata.labels['internal.cozystack.io/managed-by-cozystack']) == string && has(object.metadata.labels) && type(object.metadata.labels) == map && 'internal.cozystack.io/tenantresource' in object.metadata.labels && type(object.metadata.labels['internal.cozystack.io/tenantresource']) == string))"
    reinvocationPolicy: Never
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: pepr-lineage
  labels:
    admissions.enforcer/disabled: "true"
    app.kubernetes.io/version: 0.3.0
  annotations:
    cert-manager.io/inject-ca-from: pepr-system/pepr-lineage
    admissions.enforcer/disabled: "true"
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
        - key: lineage.pepr.dev/mode
          operator: NotIn
          values:
            - shadow
            - "off"
        - key: kubernetes.azure.com/managedby
          operator: NotIn
          values:
            - aks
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
        expression: "request.kind.kind == 'NodePool' ? has(object.spec) && type(object.spec) == map && has(object.spec.platform) && type(object.spec.platform) == map && has(object.spec.platform.kubevirt) && type(object.spec.platform.kubevirt) == map && has(object.spec.platform.kubevirt.additionalNetworks) && type(object.spec.platform.kubevirt.additionalNetworks) == list && size(object.spec.platform.kubevirt.additionalNetworks) > 0 && has(object.spec.platform.type) && object.spec.platform.type == 'KubeVirt' : has(object.spec) && type(object.spec) == map && has(object.spec.template) && type(object.spec.template) == map && has(object.spec.template.spec) && type(object.spec.template.spec) == map && has(object.spec.template.spec.networks) && type(object.spec.template.spec.networks) == list && (size(object.spec.template.spec.networks) > 100 || object.spec.template.spec.networks.exists(n, type(n) == map && has(n.multus) && n.multus != null && !(type(n.multus) == map && has(n.multus.default) && type(n.multus.default) == bool && n.multus.default)))"
