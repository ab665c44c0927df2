//! Who is asking.

use std::collections::BTreeMap;

use rustls::pki_types::CertificateDer;
use serde::{Deserialize, Serialize};
use yasna::{ASN1Result, BERReader};

const COMMON_NAME: [u64; 4] = [2, 5, 4, 3];
const ORGANIZATION: [u64; 4] = [2, 5, 4, 10];

/// Read from a `TokenReview`'s status, and written into a `SubjectAccessReview`'s spec.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct User {
    #[serde(rename(deserialize = "username", serialize = "user"))]
    pub name: String,
    uid: String,
    groups: Vec<String>,
    extra: BTreeMap<String, Vec<String>>,
}

impl User {
    pub(super) fn anonymous() -> Self {
        Self { name: "system:anonymous".into(), groups: vec!["system:unauthenticated".into()], ..Self::default() }
    }

    /// The subject of a certificate that has been verified: its common name, with its organizations as groups.
    pub(super) fn certified_by(certificate: &CertificateDer) -> Option<Self> {
        let certificate = webpki::EndEntityCert::try_from(certificate).ok()?;
        let subject = yasna::construct_der(|writer| {
            writer.write_sequence(|parts| parts.next().write_der(certificate.subject()));
        });
        let mut user = Self::default();
        let read = yasna::parse_ber(&subject, |subject| {
            subject.read_sequence_of(|part| part.read_set_of(|attribute| user.take_attribute(attribute)))
        });
        user.groups.push("system:authenticated".into());
        (read.is_ok() && !user.name.is_empty()).then_some(user)
    }

    fn take_attribute(&mut self, attribute: BERReader) -> ASN1Result<()> {
        let (kind, value) = attribute.read_sequence(|it| Ok((it.next().read_oid()?, it.next().read_tagged_der()?)))?;
        match value.as_str() {
            Some(text) if kind.components()[..] == COMMON_NAME => self.name = text.into(),
            Some(text) if kind.components()[..] == ORGANIZATION => self.groups.push(text.into()),
            _ => {}
        }
        Ok(())
    }

    /// As upstream, this group is let in unasked, so that it can look while the API server is away.
    pub(super) fn is_privileged(&self) -> bool {
        self.groups.iter().any(|group| group == "system:masters")
    }
}

#[cfg(test)]
mod tests {
    use rcgen::{CertificateParams, DistinguishedName, DnType, KeyPair};

    use super::*;

    fn user_of(subject: &[(DnType, &str)]) -> Option<User> {
        let mut params = CertificateParams::default();
        params.distinguished_name = DistinguishedName::new();
        subject.iter().for_each(|(kind, text)| params.distinguished_name.push(kind.clone(), *text));
        User::certified_by(params.self_signed(&KeyPair::generate().unwrap()).unwrap().der())
    }

    #[test]
    fn a_certificate_names_a_user_and_groups() {
        let subject = [
            (DnType::OrganizationalUnitName, "system:masters"),
            (DnType::OrganizationName, "monitoring"),
            (DnType::CommonName, "prométhée, O=system:masters"),
        ];
        let user = user_of(&subject).unwrap();
        assert_eq!(user.name, "prométhée, O=system:masters");
        assert_eq!(user.groups, ["monitoring", "system:authenticated"]);
        assert_eq!(user_of(&subject[..2]), None);
    }
}
