//! The Usage page: plan meters, cost, and where lead time went.

use grid_api::{CostRow, CostTable, DEFAULT_DAYS, LeadReport, MeterList, ShowCost, ShowLeadTime, ShowMeters, percent};
use grid_core::spend::{Key, Meter, Money};
use jiff::Timestamp;
use maud::{Html, html};

use crate::{
    Api, Drawn, Page,
    address::Params,
    parts::{label, options, panel, panel_with, time},
};

const SPANS: [u32; 3] = [7, 30, 90];
const ROWS_SHOWN: usize = 50;

pub async fn page(api: &impl Api, params: &Params) -> Drawn<Page> {
    let (days, by) = (params.days, params.by.unwrap_or(Key::Model));
    let (daily, table) = (api.serve(ShowCost { by: Key::Day, days }).await?, api.serve(ShowCost { by, days }).await?);
    let (meters, lead) = (api.serve(ShowMeters {}).await?, api.serve(ShowLeadTime { days, project: None }).await?);
    let content = html! {
        #usage.scroll { .sheet {
            header.sheet-head {
                h1 { "Usage" } span.muted { "Where the money and the time went" } .spacer {}
                form #usage-filters.usage-filters data-filter {
                    select name="by" aria-label="Cost by" { (options(&[Key::Model, Key::Project, Key::Session, Key::Account], Some(&by))) }
                    select name="days" aria-label="Period" {
                        @for span in SPANS { option value=(span) selected[span == days.unwrap_or(DEFAULT_DAYS)] { "Last " (span) " days" } }
                    }
                }
            }
            (allowances(&meters))
            (panel_with("Cost by day", html! { b { (daily.total.cells()[2]) } }, chart(&daily)))
            @if !table.rows.is_empty() { (panel(&format!("Cost by {by}"), costs(&table))) }
            (panel("Lead time", lead_time(&lead)))
        } }
    };
    Ok(Page::new("Usage", "usage", content))
}

fn bar(share: f64, name: &str) -> Html {
    html! { progress value=(format!("{share:.3}")) aria-label=(name) {} }
}

fn allowances(meters: &MeterList) -> Html {
    html! { @for allowance in &meters.accounts {
        (panel_with(&format!("Plan: {}", allowance.account), html! { span.muted { "Read " (time(allowance.read_at)) } }, html! {
            .rows { @for window in &allowance.windows { .row.share {
                span { (window.name) @if let Some(at) = window.resets_at { span.note { "Resets " (time(at)) } } }
                (bar(window.used_percent / 100.0, &window.name)) span.figure { (percent(window.used_percent / 100.0)) }
            } } }
        }))
    } }
}

fn cost_of(row: &CostRow) -> f64 {
    row.micro_usd.map_or(0.0, |cost| cost.0 as f64)
}

/// A bar for each day. A day whose cost is unknown gets a short grey one, so that it does not read as free.
fn chart(table: &CostTable) -> Html {
    if table.rows.is_empty() {
        return html! { .rows { .row { span.muted { "No agent has run in these days." } } } };
    }
    let first = Meter::day_of(Timestamp::now().as_millisecond()) + 1 - i64::from(table.days);
    let most = table.rows.iter().map(cost_of).fold(1.0, f64::max);
    let place = |row: &CostRow| {
        format!("{}T00:00Z", row.key).parse().map_or(0, |day: Timestamp| Meter::day_of(day.as_millisecond()) - first)
    };
    html! {
        .rows.chart {
            span.note { "Up to " (Money(most as u64)) " a day" }
            svg viewBox={ "0 0 " (table.days) " 100" } preserveAspectRatio="none" role="img" aria-label="Cost of each day" {
                @for row in &table.rows {
                    @let height = (cost_of(row) / most * 100.0).max(3.0);
                    rect.unknown[row.micro_usd.is_none()] x={ (place(row)) ".1" } width="0.8" y=(format!("{:.1}", 100.0 - height)) height=(format!("{height:.1}")) {
                        title { (row.key) ": " (row.cells()[2]) }
                    }
                }
            }
            .axis { span.note { (table.days - 1) " days ago" } span.note { "Today" } }
        }
    }
}

fn costs(table: &CostTable) -> Html {
    html! {
        .wide tabindex="0" role="region" aria-label="Cost table" { table.costs {
            thead { tr { th { (label(table.by)) } th { "Share" } th { "Tokens in" } th { "Tokens out" } th { "Cost" } } }
            tbody { @for row in table.rows.iter().take(ROWS_SHOWN) { tr {
                th scope="row" { (row.key) }
                td { @if row.micro_usd.is_some() { (bar(cost_of(row) / cost_of(&table.total).max(1.0), &row.key)) } }
                @for cell in row.cells() { td { (cell) } }
            } } }
        } }
        @if table.rows.len() > ROWS_SHOWN { p.aside { "These are the dearest of " (table.rows.len()) ". " code { "grid usage --by " (table.by) } " lists all." } }
        @if table.total.lacks_cost || table.total.lacks_tokens { p.aside { "A figure with + leaves out what an agent did not report." } }
    }
}

fn lead_time(report: &LeadReport) -> Html {
    html! {
        p.aside { (report.heading()) "." }
        @if report.cards > 0 {
            .rows { @for row in &report.sinks { .row.share {
                span { (label(row.sink.label())) span.note { (grid_api::duration(row.hours)) } }
                (bar(row.share, row.sink.label())) span.figure { (percent(row.share)) }
            } } }
            .rows { @for (name, figure) in report.lines() {
                .row { span.line { (name[..1].to_uppercase()) (name[1..]) } span { (figure) } }
            } }
        }
    }
}
