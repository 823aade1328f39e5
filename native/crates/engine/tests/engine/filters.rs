//! Filters, with all their pruning, give the rows that a plain evaluation gives.

use benostream_engine::parquet::{FileSlice, WriteRequest};
use benostream_engine::predicate::{Literal, Operator, Predicate, Truth};
use benostream_engine::schema::{Column, ColumnType, FieldRef, Primitive};
use fastrand::Rng;
use tempfile::{TempDir, tempdir};

use crate::support::values::{Row, Value, random_rows, random_value};
use crate::support::*;

const ROWS: usize = 1500;
const ORDERINGS: [Operator; 5] = [
    Operator::Equal,
    Operator::Less,
    Operator::LessOrEqual,
    Operator::Greater,
    Operator::GreaterOrEqual,
];
const SUBSTRINGS: [Operator; 3] = [Operator::StartsWith, Operator::EndsWith, Operator::Contains];

/// A field, and its value in each row.
type Field = (FieldRef, Vec<Value>);
/// A predicate, and what it gives for each row.
type Case = (Predicate, Vec<Option<bool>>);

struct Table {
    _folder: TempDir,
    file: FileSlice,
    fields: Vec<Field>,
}

fn id() -> Column {
    required(primitive(100, Primitive::Long))
}

impl Table {
    /// Each column is sorted, so that its statistics prune, and rotated, so that columns differ.
    fn new(seed: u64) -> Self {
        use Primitive::*;
        let kinds = [Boolean, Int, Long, Float, Double, Date, Time, Timestamp, String, Binary];
        let mut columns: Vec<Column> = (1..).zip(kinds).map(|(id, x)| primitive(id, x)).collect();
        columns.extend([decimal(11, 9, 2), decimal(12, 18, 0), decimal(13, 30, 5)]);
        let leaf = primitive(16, Int);
        columns.push(structure(14, vec![structure(15, vec![leaf.clone()])]));

        let mut random = Rng::with_seed(seed);
        let unsorted = random_rows(seed, &columns, ROWS);
        let mut rows: Vec<Row> = vec![vec![]; ROWS];
        let mut fields = vec![];
        for (at, column) in columns.iter().enumerate() {
            let mut values: Vec<Value> = unsorted.iter().map(|row| row[at].clone()).collect();
            values.sort_by(Value::order);
            values.rotate_left(random.usize(..ROWS));
            (0..20).for_each(|_| values.swap(random.usize(..ROWS), random.usize(..ROWS)));
            rows.iter_mut().zip(&values).for_each(|(row, value)| row.push(value.clone()));
            fields.push((top_level(column), values));
        }
        let nested = rows.iter().map(|row| row[columns.len() - 1].part(0).part(0).clone());
        fields.push((FieldRef { parents: vec![14, 15], column: leaf }, nested.collect()));
        // The same values as the table reads them after its schema has changed.
        for (at, wider) in
            [(1, primitive(2, Long)), (3, primitive(4, Double)), (10, decimal(11, 25, 2))]
        {
            fields.push((top_level(&wider), fields[at].1.clone()));
        }
        fields.push((top_level(&primitive(99, Int)), vec![Value::Null; ROWS]));

        columns.push(id());
        (0..).zip(&mut rows).for_each(|(id, row)| row.push(Value::Whole(id)));
        let folder = tempdir().unwrap();
        let request = WriteRequest { row_group_bytes: 24 << 10, ..small_pages(&columns) };
        let (file, _) = write_with(&folder.path().join("data"), request, &rows);
        Self { _folder: folder, file, fields }
    }

    fn case(&self, random: &mut Rng, depth: u8) -> Case {
        match random.u8(..if depth == 0 { 1 } else { 4 }) {
            0 if random.u8(..20) == 0 => constant(random),
            0 => test(&self.fields[random.usize(..self.fields.len())], random),
            1 => {
                let (operand, truths) = self.case(random, depth - 1);
                let negated = truths.iter().map(|truth| truth.map(|truth| !truth));
                (Predicate::Not { operand: operand.into() }, negated.collect())
            }
            choice => {
                let (operands, truths): (Vec<_>, Vec<_>) =
                    (0..random.u8(1..4)).map(|_| self.case(random, depth - 1)).unzip();
                // True decides an OR and false an AND. Failing that, one unknown makes it unknown.
                let decisive = choice == 2;
                let combine = |row: usize| {
                    let has = |truth| truths.iter().any(|truths| truths[row] == truth);
                    if has(Some(decisive)) {
                        Some(decisive)
                    } else {
                        (!has(None)).then_some(!decisive)
                    }
                };
                let predicate =
                    if decisive { Predicate::Or { operands } } else { Predicate::And { operands } };
                (predicate, (0..ROWS).map(combine).collect())
            }
        }
    }
}

fn constant(random: &mut Rng) -> Case {
    let truths = [(Truth::True, Some(true)), (Truth::False, Some(false)), (Truth::Unknown, None)];
    let (truth, value) = random.choice(truths).unwrap();
    (Predicate::Constant(truth), vec![value; ROWS])
}

fn test((field, values): &Field, random: &mut Rng) -> Case {
    let (field, kind) = (field.clone(), field.column.kind.clone());
    if matches!(kind, ColumnType::Struct { .. }) || random.u8(..8) == 0 {
        let truths = values.iter().map(|value| Some(*value == Value::Null));
        return (Predicate::IsNull { field }, truths.collect());
    }
    let column = required(field.column.clone());
    let pick = |random: &mut Rng| match &values[random.usize(..ROWS)] {
        held if *held != Value::Null && random.bool() => held.clone(),
        _ => random_value(random, &column),
    };
    let each = |passes: &dyn Fn(&Value) -> bool| {
        values.iter().map(|value| (*value != Value::Null).then(|| passes(value))).collect()
    };
    if random.u8(..5) == 0 {
        let set: Vec<Value> = (0..random.u8(1..5)).map(|_| pick(random)).collect();
        let literals = set.iter().map(literal).collect::<Vec<_>>().into();
        let truths = each(&|value| set.iter().any(|member| member.order(value).is_eq()));
        return (Predicate::In { field, literals }, truths);
    }
    let substring = kind == ColumnType::Primitive(Primitive::String) && random.bool();
    let operator = *random.choice(if substring { &SUBSTRINGS[..] } else { &ORDERINGS }).unwrap();
    let other = pick(random);
    let truths = each(&|value| holds(value, operator, &other));
    (Predicate::Compare { field, operator, literal: literal(&other) }, truths)
}

fn holds(value: &Value, operator: Operator, other: &Value) -> bool {
    fn text(value: &Value) -> &str {
        str::from_utf8(value.as_bytes().unwrap()).unwrap()
    }
    match operator {
        Operator::Equal => value.order(other).is_eq(),
        Operator::Less => value.order(other).is_lt(),
        Operator::LessOrEqual => value.order(other).is_le(),
        Operator::Greater => value.order(other).is_gt(),
        Operator::GreaterOrEqual => value.order(other).is_ge(),
        Operator::StartsWith => text(value).starts_with(text(other)),
        Operator::EndsWith => text(value).ends_with(text(other)),
        Operator::Contains => text(value).contains(text(other)),
    }
}

fn literal(value: &Value) -> Literal {
    match value.clone() {
        Value::Whole(value) => Literal::Whole { value },
        Value::Real(bits) => Literal::Real { bits: bits as i64 },
        Value::Bytes(hex) => Literal::Bytes { hex },
        other => panic!("{other:?} is no literal"),
    }
}

#[test]
fn random_predicates_select_what_a_plain_evaluation_selects() {
    let (mut by_groups, mut by_pages) = (0, 0);
    for seed in 0..4 {
        let (table, mut random) = (Table::new(seed), Rng::with_seed(seed));
        for _ in 0..1000 {
            let depth = random.u8(..4);
            let (predicate, truths) = table.case(&mut random, depth);
            let range =
                if random.bool() { 0..ROWS } else { random.usize(..700)..random.usize(700..ROWS) };
            let slice = part_of(&table.file, range.clone());
            let (found, metrics) = scan(&slice, &[id()], Some(predicate.clone())).unwrap();
            let found = found.iter().map(|row| row[0].as_whole().unwrap() as usize);
            let expected = range.filter(|&row| truths[row] == Some(true));
            assert!(found.eq(expected), "seed {seed}: {predicate:?}");
            by_groups += usize::from(metrics.row_groups_skipped > 0);
            by_pages += usize::from(metrics.rows_skipped_by_pages > 0);
        }
    }
    assert!(by_groups > 500 && by_pages > 500, "too few cases prune: {by_groups}, {by_pages}");
}

#[test]
fn a_lookup_reads_a_small_share_of_the_file() {
    let table = Table::new(1);
    let everything = scan(&table.file, &[id()], None).unwrap().1.bytes_read;
    let (rows, metrics) =
        scan(&table.file, &[id()], Some(compare(&id(), Operator::Equal, 777))).unwrap();
    assert_eq!(rows, [[Value::Whole(777)]]);
    assert!(metrics.row_groups_skipped > 0 && metrics.rows_skipped_by_pages > 0, "{metrics:?}");
    assert!(metrics.bytes_read < everything / 4, "{} of {everything}", metrics.bytes_read);
}
