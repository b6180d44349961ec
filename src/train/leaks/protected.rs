//! Finds the columns that give a person's sex, age, origin, religion or name. In many places, a decision must not
//! rest on those.

use hashbrown::HashSet;
use rayon::prelude::*;

use super::column::{Column, name_in_file};
use super::{Leak, dates};
use crate::data::{Clock, DAY, Dataset};
use crate::read::Mapping;
use crate::read::names::{is_called, is_shop, listed, mentions, same_name, squeezed};
use crate::statistics::median;

/// These mean a person's wherever they stand in a name.
const SEX: &str = "sex gender geschlecht sexe sexo sesso geslacht płeć kön cinsiyet 性别 性別 성별 salutation anrede civilité";
const BIRTH: &str = "birth birthdate birthday birthyear dateofbirth dob yob born geburtsdatum geburtstag geburtsjahr \
    naissance nacimiento nascimento nascita geboortedatum urodzenia рождения 出生 生日 生年 생년";
const ORIGIN: &str = "nationality citizenship ethnicity ethnic nationalität nationalitaet staatsangehörigkeit \
    staatsangehoerigkeit nationalité nationalite nacionalidad nacionalidade nazionalità cittadinanza nationaliteit \
    obywatelstwo гражданство национальность 国籍 國籍 民族 국적";
const RELIGION: &str = "religion religious faith konfession religión religião religiao religione religie religia религия 宗教 종교";

/// Cards, accounts, shops and products have these too, so they count only alone or beside a word for a person.
const AGE: &str = "age alter âge edad idade età leeftijd wiek ålder yaş возраст 年龄 年齢 年齡 나이";
const AGE_WORDS: &str = "years year yrs in group band range bracket category sgruppe gruppe tranche faixa";
const NAME: &str = "name surname forename vorname nachname nom prénom prenom nombre apellido apellidos nome cognome \
    sobrenome naam voornaam achternaam imię nazwisko имя фамилия фио 姓名 氏名 名前 이름 성명";
const NAME_WORDS: &str = "first last full given family middle legal billing shipping oncard completo complet";
const PEOPLE: &str = "sender receiver payer payee recipient beneficiary counterparty debtor creditor customer cust client \
    user holder cardholder accountholder owner buyer member person applicant current id of the kunden kunde inhaber \
    cliente titular titulaire usuario del do du de klant клиента 客户 用户 持卡人 顧客 고객";

const MALE: &str = "m male man mr männlich mann herr homme masculin monsieur masculino hombre maschio м муж мужской 男 男性 남 남성";
const FEMALE: &str = "f female woman mrs ms miss weiblich frau femme féminin madame femenino feminino mujer femmina ж жен \
    женский 女 女性 여 여성";
const FAITHS: &str = "christian christianity catholic protestant muslim islam jewish judaism hindu hinduism buddhist \
    buddhism sikh atheist katholisch evangelisch muslimisch catholique musulman católico musulmán";
/// Enough of the commonest to be met in any long list of people.
const GIVEN_NAMES: &str = "james john robert michael william david richard joseph thomas christopher daniel matthew \
    andrew mark paul peter mary patricia jennifer linda elizabeth barbara susan jessica sarah karen lisa emily emma \
    laura anna maria julia sofia ana josé jose juan carlos luis antonio francisco joão pedro jean pierre marie hans \
    andreas stefan jan giuseppe marco mohammed muhammad ahmed ali fatima olga ivan elena alexander wei rahul priya";

const OLDEST_PERSON: f64 = 120.0;
const YOUNGEST_CUSTOMER: f64 = 18.0;
const YEAR: f64 = 365.25 * DAY;
const JUDGED_CELLS: usize = 500;

pub fn find(data: &Dataset, columns: &[Column], rows: &[usize], mapping: &Mapping) -> Vec<Leak> {
    let rows = Vec::from_iter(rows.iter().copied().step_by(rows.len().div_ceil(JUDGED_CELLS).max(1)));
    let judge = |column: &Column| {
        let name = name_in_file(data, column.name);
        let texts = Vec::from_iter(rows.iter().filter_map(|&row| column.text(row)));
        let usual_number = median(rows.iter().filter_map(|&row| column.number(row)).map(f64::from));
        let is_of_person = |cores, more| is_called(name, cores, &format!("{PEOPLE} {more}"));
        // A customer's age in the thousands counts the days since they joined.
        let is_age = is_of_person(AGE, AGE_WORDS) && (usual_number <= OLDEST_PERSON || usual_number.is_nan());
        let is_named_name = (is_of_person(NAME, NAME_WORDS) && squeezed(name) != "username")
            || listed("first last", &squeezed(name));
        let is_name = !column.has_numbers() && (is_named_name || are_names(&texts));
        let is_birth =
            mentions(name, BIRTH) || (dates::is_date(name, mapping) && is_long_ago(usual_number, data));
        let what = match () {
            _ if mentions(name, SEX) || is_of_person("пол", "") || are_sexes(&texts) => "sex",
            _ if is_birth => "birth",
            _ if mentions(name, ORIGIN) || is_of_person("race", "") => "nationality or origin",
            _ if mentions(name, RELIGION) || are_faiths(&texts) => "religion",
            _ if describes_shops(column.name, name, mapping) => return None,
            _ if is_age => "age",
            _ if is_name => "name",
            _ => return None,
        };
        Some(Leak::new(
            column.name,
            "is a protected attribute",
            &format!("it seems to tell of a person's {what}"),
        ))
    };
    columns.par_iter().filter_map(judge).collect()
}

/// Whether the column comes from a table of merchants, or describes a receiver where those are shops.
fn describes_shops(column: &str, name_in_file: &str, mapping: &Mapping) -> bool {
    if column.starts_with("receiver") && mapping.party_kinds().is_some() {
        return true;
    }
    let tables =
        mapping.tables.iter().filter(|table| table.header.iter().any(|own| same_name(own, name_in_file)));
    let are_shops = Vec::from_iter(tables.map(|table| table.name.as_deref().is_some_and(is_shop)));
    !are_shops.is_empty() && !are_shops.contains(&false)
}

/// Whether a usual date lies a lifetime before the transfers, as that of an account's opening does not.
fn is_long_ago(days: f64, data: &Dataset) -> bool {
    let present = data.ledger().filter(|ledger| ledger.clock() == Clock::Calendar).and(data.present);
    let years = present.map(|present| (present - dates::of_days(days)) / YEAR);
    years.is_some_and(|years| (YOUNGEST_CUSTOMER..OLDEST_PERSON).contains(&years))
}

fn share_among(texts: &[&str], list: &str) -> f64 {
    texts.iter().filter(|text| listed(list, &squeezed(text))).count() as f64 / texts.len() as f64
}

fn are_sexes(texts: &[&str]) -> bool {
    let [male, female] = [MALE, FEMALE].map(|list| share_among(texts, list));
    male > 0.0 && female > 0.0 && male + female >= 0.8
}

fn are_faiths(texts: &[&str]) -> bool {
    share_among(texts, FAITHS) >= 0.4
}

/// Whether the texts are a few words each, and begin with many different given names.
pub fn are_names(texts: &[&str]) -> bool {
    let is_plain = |text: &&&str| {
        text.split(' ').count() <= 4
            && text.chars().all(|letter| letter.is_alphabetic() || " .-'".contains(letter))
    };
    let first_words = texts.iter().filter(is_plain).filter_map(|text| text.split(' ').next());
    let given = Vec::from_iter(first_words.map(squeezed).filter(|word| listed(GIVEN_NAMES, word)));
    10 * given.len() >= texts.len() && HashSet::<&String>::from_iter(&given).len() >= 5
}
