# Run `checkov` from the project's root. docs/security.md says why each of these findings is accepted.
file: [template.yaml, functions/browser/template.yaml]
framework: [cloudformation, secrets]
skip-download: true
skip-check: [CKV_AWS_18, CKV_AWS_21, CKV_AWS_26, CKV_AWS_115, CKV_AWS_116, CKV_AWS_117, CKV_AWS_119, CKV_AWS_149, CKV_AWS_158, CKV_AWS_173]
